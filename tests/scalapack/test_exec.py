"""weft exec."""

import json
import os
import unittest
from pathlib import Path

from command import CommandTest

PROGRAM = os.environ["PROGRAM"]
IDLE = "weft: nothing was served"


class Exec(CommandTest):
    def lines(self, *arguments, ranks=4, **keywords):
        result = self.weft("exec", *arguments, ranks=ranks, **keywords)
        return [line for line in result.stderr.splitlines() if line.startswith("weft:")]

    def test_it_is_silent_if_a_call_was_served(self):
        self.assertEqual(self.lines(PROGRAM), [])
        self.assertEqual(self.lines("bash", "-c", f"/bin/true; {PROGRAM}; /bin/true; :"), [])

    def test_one_line_says_that_nothing_was(self):
        for words in ([PROGRAM, "idle"], ["true"], ["bash", "-c", f"/bin/true; {PROGRAM} idle; :"]):
            with self.subTest(words):
                self.assertEqual([line[:len(IDLE)] for line in self.lines(*words)], [IDLE])
        self.assertIn(IDLE, self.lines(PROGRAM, environment={"WEFT_ROUTINES": "none"})[0])

    def test_options_end_at_the_program(self):
        Path("elsewhere").mkdir()
        lines = self.lines("--verbose", "--record", "calls.json", "sh", "-c",
                           f"cd elsewhere && exec {PROGRAM}")
        self.assertIn("weft: rank 0: pdgemm: served 5 calls", "\n".join(lines))
        self.assertEqual(len(json.loads(Path("calls.json").read_text())), 4)
        result = self.weft("exec", "printf", "%s ", "--help", "--verbose", "", "a b")
        self.assertEqual(result.stdout, "--help --verbose  a b ")

    def test_the_program_takes_its_place(self):
        self.weft("exec", "sh", "-c", "exit 7", status=7)
        script = 'echo "$LD_PRELOAD"; grep -E "^(SigIgn|Cpus_allowed):" /proc/$$/status'
        variables = {"LD_PRELOAD": "libm.so.6", "OMP_PLACES": "threads", "OMP_PROC_BIND": "true"}
        preload, *state = self.weft("exec", "sh", "-c", script,
                                    environment=variables).stdout.splitlines()
        *ours, theirs = map(Path, preload.split(":"))
        self.assertEqual(theirs.name, "libm.so.6")
        self.assertEqual([path.is_absolute() and path.exists() for path in ours], [True] * 4)
        self.assertEqual(int(state[0].split()[1], 16), 0)
        self.assertEqual(int(state[1].split()[1].replace(",", ""), 16),
                         sum(1 << core for core in os.sched_getaffinity(0)))

    def test_cosmas_names_are_served_unless_it_would_use_a_gpu(self):
        for program, fate in ("COSMA", "served"), ("COSMA_GPU", "passed on"):
            self.assertIn(f"pdgemm: {fate} 5 calls",
                          "\n".join(self.lines("--verbose", os.environ[program])))

    def test_mistakes(self):
        for words, cause in [([], "needs a program"), (["./absent"], "cannot run ./absent"),
                             (["--verbos3", "true"], "--verbose"), (["--record"], "needs a value")]:
            self.assert_one_error(self.weft("exec", *words, ranks=2, status=2), cause)


if __name__ == "__main__":
    unittest.main()
