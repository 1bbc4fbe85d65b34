"""What holds a draw, and what would lift it: the words of the audit, `check`, the report page and the viewer.

Each reason has a ladder of remedies, the most harmless first, and each remedy a forecast of the draws that it would
save in this scene. The first that saves any is given. Where none does, none is given.
"""
