"""The tables of the settings that users saved, and of settings' colours."""

from sqlalchemy.orm import Mapped, mapped_column

from mitigauge.store.database import Base, CreationTime, Json, SerialKey


class SettingColour(Base):
    """A setting's colour. It is given once, so that the setting looks the same on every page."""

    __tablename__ = "setting_colours"

    name: Mapped[str] = mapped_column(primary_key=True)
    slot: Mapped[int]


class SavedSetting(Base):
    """A setting that a user defined. The built-in ones are each machine's own."""

    __tablename__ = "saved_settings"

    id: Mapped[SerialKey]
    name: Mapped[str] = mapped_column(unique=True)
    description: Mapped[str]
    # For these two, None keeps the machine's own.
    arguments: Mapped[Json | None]
    kernel: Mapped[str | None]
    created_at: Mapped[CreationTime]
