from evenhand.terminal.display import say


def test_names_are_neither_markup_nor_terminal_codes(capsys):
    say("[bold]a[/x] \x1b[2Jb :smile:")
    assert capsys.readouterr().out == "[bold]a[/x] [2Jb :smile:\n"
