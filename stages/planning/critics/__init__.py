"""The agents of the `critique` stage: critics, their judge and the tie-break."""
