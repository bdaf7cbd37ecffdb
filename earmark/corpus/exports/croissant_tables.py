"""The tables of a Croissant data set: each field's type and meaning."""

from dataclasses import dataclass

TEXT, INTEGER, FLOAT, BOOLEAN = "sc:Text", "sc:Integer", "sc:Float", "sc:Boolean"


@dataclass(frozen=True)
class Field:
    name: str
    data_type: str
    about: str
    repeated: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    fields: tuple[Field, ...]

    @property
    def file_name(self) -> str:
        return f"{self.name}.json"


_SOUND = Field("sound", TEXT, "The sound’s id.")
_ANNOTATOR = Field("annotator", TEXT, "The annotator’s pseudonym.")
_EXCLUDED = Field("excluded", BOOLEAN, "The annotator is excluded, so this is in no score.")
_SIMULATED = Field("simulated", BOOLEAN, "A program gave this, not a person.")

SOUNDS = Table(
    "sounds",
    "Each sound, with its licence, credit and scores.",
    (
        _SOUND,
        Field("name", TEXT, "Its name."),
        Field("description", TEXT, "Its author’s description."),
        Field("author_tags", TEXT, "Its author’s tags.", repeated=True),
        Field("author", TEXT, "Whom to credit for it. Empty if that is not known."),
        Field("license", TEXT, "The licence of its audio. Empty if that is not known."),
        Field("url", TEXT, "Its page at its source."),
        Field("gen_ai_preference", TEXT, "Its author’s wish on use in generative AI, if stated."),
        Field("batch", TEXT, "The batch in which it was judged."),
        Field("duration", FLOAT, "Its length in seconds."),
        Field("preview", TEXT, "The web address of its audio, if it has one."),
        Field("audio", TEXT, "The path of its audio in this folder, if that is included."),
        Field("judgments", INTEGER, "Its kept judgments."),
        Field("clarity", FLOAT, "How clearly one tag stands out, from 0 to 1."),
        Field("uqs", FLOAT, "CrowdTruth’s unit quality score: how much its listeners agree."),
    ),
)
TAGS = Table(
    "tags",
    "The crowd’s tags of each sound, commonest first. A tag is a cluster of keywords.",
    (
        _SOUND,
        Field("tag", TEXT, "The tag."),
        Field("count", INTEGER, "The kept judgments that have it."),
        Field(
            "uas", FLOAT, "CrowdTruth’s unit-annotation score: their share, by annotator quality."
        ),
    ),
)
KEYWORDS = Table(
    "keywords",
    "Each keyword that was typed, and the tag that it became.",
    (
        _SOUND,
        _ANNOTATOR,
        Field("keyword", TEXT, "The keyword, in lower case."),
        Field("tag", TEXT, "Its tag."),
        _EXCLUDED,
    ),
)
JUDGMENTS = Table(
    "judgments",
    "Each person’s answer to each sound, oldest first.",
    (
        _SOUND,
        _ANNOTATOR,
        Field("keywords", TEXT, "The answer as it was typed."),
        Field("position", INTEGER, "Its place among the sounds that this annotator heard."),
        Field("seconds", FLOAT, "The time spent on it."),
        _EXCLUDED,
        Field("surplus", BOOLEAN, "It came after its place was filled, so it is in no score."),
        _SIMULATED,
    ),
)
ANNOTATORS = Table(
    "annotators",
    "Each annotator, with their scores in the whole study.",
    (
        _ANNOTATOR,
        Field("judgments", INTEGER, "All their judgments."),
        Field("wqs", FLOAT, "CrowdTruth’s worker quality score, wwa × wsa."),
        Field("wwa", FLOAT, "Their agreement with other annotators."),
        Field("wsa", FLOAT, "Their agreement with the sounds’ tags."),
        _EXCLUDED,
        Field("reason", TEXT, "Why they are excluded."),
    ),
)
TABLES = (SOUNDS, TAGS, KEYWORDS, JUDGMENTS, ANNOTATORS)
