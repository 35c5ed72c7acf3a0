"""The stages of a campaign, which cuts large work into child issues, and their parts.

In order: grill, interview, design, prp, refine_design, fan_out, delegate and integrate.
"""
