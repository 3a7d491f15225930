import json
import os
import subprocess
import sys

import pytest

from pcaug_nb.openmp import USER_SETTINGS, WAIT_SETTINGS

# Prints the environment at the moment when torch is first imported, and exits.
SCRIPT = """
import json, os, sys

def print_environment(event, arguments):
    if event == "import" and arguments[0] == "torch":
        print(json.dumps(dict(os.environ)), flush=True)
        os._exit(0)

sys.addaudithook(print_environment)
import pcaug_nb
"""


@pytest.mark.parametrize(
    ("user_settings", "expected"),
    [
        ({}, WAIT_SETTINGS),
        ({"OMP_NUM_THREADS": "3"}, {"OMP_NUM_THREADS": "3", **WAIT_SETTINGS}),
        ({"OMP_WAIT_POLICY": "ACTIVE"}, {"OMP_WAIT_POLICY": "ACTIVE"}),
        ({"GOMP_SPINCOUNT": "7"}, {"GOMP_SPINCOUNT": "7"}),
    ],
)
def test_wait_settings_precede_torch_and_respect_user_settings(user_settings, expected):
    names = {"OMP_NUM_THREADS", *USER_SETTINGS}
    environment = {name: value for name, value in os.environ.items() if name not in names} | user_settings
    actual = json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment))
    assert {name: value for name, value in actual.items() if name in names} == expected
