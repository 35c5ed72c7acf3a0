"""The stages up to an agreed plan, and their parts.

In order: scaffold, context_pack, spec_finalizer, spec_review, reproduce, plan, critique, baseline and test_plan.
"""
