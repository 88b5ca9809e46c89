"""Names the forms in which a change can be written. The command line imports this, so it loads nothing else."""

from typing import Literal

Form = Literal["grubby", "grub", "ansible", "cloud-init"]
FORMS: dict[Form, str] = {"grubby": "grubby", "grub": "Debian's GRUB", "ansible": "Ansible", "cloud-init": "cloud-init"}
