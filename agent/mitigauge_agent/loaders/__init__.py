"""Boots a setting once, by GRUB, systemd-boot, nextboot or kexec. `base.py` says what each loader must do."""
