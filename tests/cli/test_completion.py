import subprocess

from evenhand.cli.main import build_app


def test_bash_completes_commands_and_their_flags(program, tmp_path):
    script = tmp_path / "evenhand.bash"
    script.write_text(build_app().generate_completion(shell="bash"))

    def offered(*words):
        line = (
            f"source {script}; COMP_WORDS=(evenhand {' '.join(words)}); COMP_CWORD={len(words)}; "
            '$(complete -p evenhand | sed "s/.*-F \\([^ ]*\\).*/\\1/"); echo "${COMPREPLY[@]}"'
        )
        return subprocess.check_output([program("bash"), "-c", line], text=True).split()

    assert offered("veri") == ["verify"]
    assert offered("report", "--pseu") == ["--pseudonyms"]
