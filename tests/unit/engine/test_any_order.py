"""Whatever signals arrive, in whatever order and however often, the engine keeps its promises."""

from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from stages.framework.engine import signals
from stages.framework.engine.checkpoint import Checkpoint, Options, Origin, Shown, State, Status, WaitFor
from stages.framework.engine.graph import main_steps, runnable
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.outcome import Handoff, NewStep, Outcome
from stages.framework.engine.params import NO_PARAMS
from stages.framework.engine.transition import transition
from stages.framework.engine.waits import gate_digest

MANIFEST = load_manifest()
ROUTED = {name for route in MANIFEST.route.values() for layer in route.layers for name in layer}
SPAWNED = {name for stage in MANIFEST.stage.values() for on in stage.on.values() for name in (on.spawn, on.join)}
ON_REQUEST = sorted(set(MANIFEST.stage) - ROUTED - SPAWNED)
SHOWN = sorted({name for gate in MANIFEST.gate.values() for name in gate.shows})


class AnyOrder(RuleBasedStateMachine):
    @initialize(
        mode=st.sampled_from(list(MANIFEST.mode)),
        rigor=st.sampled_from(list(MANIFEST.rigor)),
        seed=st.integers(0, 10_000),
    )
    def start(self, mode, rigor, seed):
        self.now, self.numbers, self.dice = datetime(2027, 1, 1, tzinfo=UTC), count(), Random(seed)
        self.run, self.audit, self.sent, self.ids, self.turns = None, [], [], {}, {}
        self.options = Options(mode=mode, rigor=rigor)
        self.send(signals.Start(self.act(), 1, 1, "story"))
        self.work(1)

    def act(self):
        return signals.Act(f"act-{next(self.numbers)}", "maintainer", self.now)

    def send(self, signal):
        self.now += timedelta(seconds=1)
        before, stored = self.run, self.run and self.run.model_dump_json()
        try:
            result = transition(before, signal, MANIFEST, self.now)
        except signals.Rejected:
            return False
        finally:
            assert not before or before.model_dump_json() == stored, "the transition changed its input"
        self.run = Checkpoint.model_validate_json(result.checkpoint.model_dump_json())
        self.audit += result.audit
        self.sent.append(signal)
        if before:
            self.check_move(before, signal, result.audit)
        return True

    def check_move(self, before, signal, audit):
        if before.state is State.CANCELLED:
            assert self.run.state is State.CANCELLED and self.run.artifacts == before.artifacts
            assert [step.status for step in self.run.steps.values()] == [step.status for step in before.steps.values()]
        if isinstance(signal, signals.Claim):
            assert all(before.steps[need].complete for need in before.steps[signal.step].needs)
        for step_id in self.run.steps.keys() - before.steps.keys():
            assert self.ids.setdefault(step_id, self.run.version) == self.run.version, "a step's id was used again"
        if isinstance(signal, signals.Finish | signals.Tick):
            self.count_turns(audit)

    def count_turns(self, audit):
        """Of each bounded loop, in a row."""
        for entry in audit:
            if entry.event == "finished" and entry.step in self.run.steps:
                stage = self.run.steps[entry.step].stage
                if MANIFEST.stage[stage].rule(entry.detail).max is None:
                    self.turns[stage] = 0
            if entry.event == "reworked":
                step_id, outcome = entry.detail.split(": ")
                stage = self.run.steps[step_id].stage
                if (bound := MANIFEST.stage[stage].rule(outcome).bound(self.options.rigor)) is not None:
                    self.turns[stage] = self.turns.get(stage, 0) + 1
                    assert self.turns[stage] < bound

    def outcome(self, step):
        dice, stage = self.dice, MANIFEST.stage[step.stage]
        if dice.random() < 0.04 and not stage.aside:
            kind = dice.choice([WaitFor.BLOCKED, WaitFor.BUDGET, WaitFor.CONSENT])
            return Outcome(handoff=Handoff(kind, str(dice.randrange(2)), ["a test"]))
        return Outcome(
            dice.choice([*stage.outcomes, *(name for name, on in stage.on.items() for _ in range(4) if on.max)]),
            artifacts={name: str(dice.randrange(3)) for name in dice.sample(SHOWN, 2)},
            steps=[NewStep(NO_PARAMS, dice.randrange(2)) for _ in range(dice.randrange(3))],
            options=self.options,
            open_questions=dice.randrange(2),
        )

    @rule(times=st.integers(1, 25))
    def work(self, times):
        for _ in range(times):
            if self.run.leases() and (self.dice.random() < 0.7 or not runnable(self.run)):
                step, lease = self.dice.choice(sorted(self.run.leases().items()))
                assert self.send(signals.Finish(step, lease, self.outcome(self.run.steps[step])))
            elif runnable(self.run):
                step = self.dice.choice(runnable(self.run))
                assert self.send(signals.Claim(step.id, f"lease-{next(self.numbers)}"))

    @rule(approve=st.booleans())
    def show(self, approve):
        for wait in self.run.waits():
            self.send(signals.WaitShown(wait.digest, wait.opened_in, Shown(at=self.now)))
        if approve:
            self.send(signals.Approve(self.act()))
            self.send(signals.Resume(self.act()))
            self.work(25)

    @rule()
    def approve(self):
        on_show = any(wait.shown for _, wait in self.run.waiting_steps(WaitFor.GATE, WaitFor.CONSENT))
        assert not self.send(signals.Approve(self.act())) or on_show

    @rule(stage=st.sampled_from(ON_REQUEST))
    def interrupt(self, stage):
        self.send(signals.Interrupt(self.act(), stage))

    @rule()
    def something_else_happens(self):
        act = self.act()
        lapses = [signals.Lapse(*lease) for lease in self.run.leases().items()]
        choices = [signals.Pause(act), signals.Resume(act), signals.SetBudget(act, 30), signals.Remark(act)]
        choices += [signals.Wake(act), signals.Halt("refused"), signals.Rerun(act, "deliver"), *lapses]
        self.send(self.dice.choice(choices * 2 + [signals.Cancel(act, "no")]))

    @rule(hours=st.sampled_from([1, 5]))
    def time_passes(self, hours):
        self.now += timedelta(hours=hours)
        self.send(signals.Tick())

    @rule()
    def an_old_signal_comes_again(self):
        signal = self.dice.choice(self.sent)
        if isinstance(signal, signals.PersonSignal | signals.Finish | signals.Lapse):
            assert not self.send(signal)

    @invariant()
    def no_gate_is_passed_without_a_record(self):
        records = {entry.digest: entry for entry in self.audit if entry.event == "gate_passed"}
        for step in self.run.steps.values():
            if step.gate and step.complete:
                record = records[gate_digest(step.gate, step.inputs)]
                assert record.by or self.options.mode != "hold" or not step.inputs

    @invariant()
    def no_step_is_under_way_before_its_needs(self):
        for step in self.run.steps.values():
            assert (step.lease is not None) == (step.status is Status.IN_PROGRESS)
            started = step.status in (Status.IN_PROGRESS, Status.AWAITING_HANDOFF)
            if started or (step.complete and step.origin is Origin.ROUTE):
                assert all(self.run.steps[need].complete for need in step.needs)

    @invariant()
    def a_cancelled_run_does_nothing_and_an_active_one_is_never_stuck(self):
        busy = runnable(self.run) or self.run.leases() or self.run.waits()
        if self.run.state is State.CANCELLED:
            assert not busy
        if self.run.state is State.ACTIVE:
            assert busy
        if self.run.state is State.FINISHED:
            assert all(step.complete for step in main_steps(self.run))


TestAnyOrder = AnyOrder.TestCase
# Shrinking a long run takes minutes.
TestAnyOrder.settings = settings(
    derandomize=True, phases=[Phase.generate], max_examples=60, stateful_step_count=40, database=None
)
