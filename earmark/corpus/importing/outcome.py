"""What an import did, in numbers and in words."""

from dataclasses import dataclass, field


@dataclass
class Outcome:
    sounds: int = 0
    annotators: int = 0
    judgments: int = 0
    # Sounds that were there already, and got audio or metadata.
    changed: int = 0
    # Judgments that were there already.
    repeated: int = 0
    # The ids of the new sounds that have neither audio nor a link to it.
    silent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        """A summary, and then the notes.

        >>> Outcome(sounds=1, judgments=1200).lines
        ['Added 1,200 judgments and 1 sound.']
        """
        counts = {"judgment": self.judgments, "sound": self.sounds, "annotator": self.annotators}
        added = [counted(count, noun) for noun, count in counts.items() if count]
        sentences = []
        if added:
            sentences.append(
                f"Added {' and '.join(filter(None, [', '.join(added[:-1]), added[-1]]))}."
            )
        if self.changed:
            sentences.append(f"Updated {counted(self.changed, 'sound')}.")
        sentences = sentences or ["Nothing new to add."]
        if self.repeated:
            sentences.append(f"The study had {counted(self.repeated, 'judgment')} already.")
        return [" ".join(sentences), *self.notes]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
