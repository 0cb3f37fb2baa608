from evenhand.terminal.options import DEFAULT_OUTPUT, Output


def demo(*, output: Output = DEFAULT_OUTPUT) -> None:
    """Make a synthetic challenge and its report. The inputs go into OUT/inputs, as examples to copy."""
    from evenhand.study.demo import demo as run_demo

    output.deliver(lambda: run_demo(output.out / "inputs"))
