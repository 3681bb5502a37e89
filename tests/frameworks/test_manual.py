import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/gradients.md").read_text()


@pytest.mark.parametrize("block", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), ids=lambda block: "")
def test_block_of_the_manual(block):
    exec(block, {})
