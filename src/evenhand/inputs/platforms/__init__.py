"""The result files of evaluation tools and challenge platforms, one module for each.

A reader returns `ToolScores`, or None for a file that is not its own.
"""
