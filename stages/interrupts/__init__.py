"""The stages that are in no route, because a person's command or push adds them to a run.

They are answer, ask, drop_children, edit, findings, overrule, pushed, restored and revise.
"""
