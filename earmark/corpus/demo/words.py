"""What each of the demo's sounds is tagged with, and what simulated listeners may type for it."""

from collections.abc import Callable
from dataclasses import dataclass

from earmark.corpus.demo import sounds
from earmark.corpus.demo.synthesis import Signal


@dataclass(frozen=True)
class DemoSound:
    """`keywords` are between commas, the likeliest first; `tags` are between spaces."""

    make: Callable[[], Signal]
    folder: str
    tags: str
    keywords: str


SOUNDS = [
    DemoSound(
        sounds.bell,
        "music",
        "bell bronze tower",
        "bell, church bell, ringing, bells, chime, gong, ring, metal",
    ),
    DemoSound(
        sounds.knock,
        "home",
        "door wood foley",
        "knocking, door, knock, knocks, wood, door knock, banging, tapping",
    ),
    DemoSound(
        sounds.drips,
        "home",
        "water tap kitchen",
        "water, dripping, drip, drops, water drops, tap, leak, plop",
    ),
    DemoSound(
        sounds.siren,
        "street",
        "siren emergency vehicle",
        "siren, police, ambulance, alarm, police siren, emergency, sirens, loud",
    ),
    DemoSound(
        sounds.wind,
        "nature",
        "wind weather ambience",
        "wind, howling, storm, blowing, windy, cold, gust, whistling",
    ),
    DemoSound(
        sounds.rain,
        "nature",
        "rain weather roof",
        "rain, water, raining, shower, rainfall, drops, static, frying",
    ),
    DemoSound(
        sounds.thunder,
        "nature",
        "thunder weather storm",
        "thunder, storm, rumble, rumbling, thunderstorm, boom, lightning, deep",
    ),
    DemoSound(
        sounds.bird,
        "animals",
        "bird song spring",
        "bird, chirping, birds, tweet, chirp, bird song, singing, high pitched",
    ),
    DemoSound(
        sounds.clock_ticking,
        "home",
        "clock mechanism loop",
        "clock, ticking, tick tock, tick, clicking, timer, metronome, time",
    ),
    DemoSound(
        sounds.telephone,
        "home",
        "telephone bell vintage",
        "phone, ringing, telephone, ring, old phone, bell, alarm clock, call",
    ),
    DemoSound(
        sounds.heartbeat,
        "people",
        "heart body pulse",
        "heartbeat, heart beat, heart, thump, pulse, beating, drum, deep",
    ),
    DemoSound(
        sounds.footsteps,
        "people",
        "steps gravel foley",
        "footsteps, walking, steps, foot steps, gravel, crunch, snow, crunching",
    ),
    DemoSound(
        sounds.engine,
        "street",
        "engine car rev",
        "engine, car, motor, revving, motorbike, car engine, machine, rumble",
    ),
    DemoSound(
        sounds.horn,
        "street",
        "horn car traffic",
        "horn, car horn, honk, car, honking, beep, traffic, loud",
    ),
    DemoSound(
        sounds.laser,
        "effects",
        "laser game retro",
        "laser, zap, video game, pew, shot, laser gun, space, electronic",
    ),
    DemoSound(
        sounds.explosion,
        "effects",
        "explosion game impact",
        "explosion, boom, bang, blast, bomb, gunshot, crash, loud",
    ),
    DemoSound(
        sounds.guitar,
        "music",
        "guitar chord acoustic",
        "guitar, chord, strum, strings, music, strumming, harp, piano",
    ),
    DemoSound(
        sounds.snare,
        "music",
        "snare drum percussion",
        "drum, snare, hit, snare drum, bang, clap, shot, beat",
    ),
    DemoSound(
        sounds.cymbal,
        "music",
        "cymbal drum percussion",
        "cymbal, crash, cymbals, metal, drum, hiss, clash, splash",
    ),
    DemoSound(
        sounds.crickets,
        "animals",
        "cricket insect night",
        "crickets, cricket, chirping, insects, night, insect, summer, high pitched",
    ),
    DemoSound(
        sounds.waves,
        "nature",
        "sea shore ambience",
        "waves, sea, ocean, beach, wave, water, wind, surf",
    ),
    DemoSound(
        sounds.fire,
        "nature",
        "fire wood camping",
        "fire, crackling, crackle, burning, campfire, popping, static, rain",
    ),
    DemoSound(
        sounds.whistle,
        "people",
        "whistle sport referee",
        "whistle, referee, whistling, high pitched, blowing, football, police, shrill",
    ),
    DemoSound(
        sounds.fly,
        "animals",
        "fly insect wings",
        "fly, buzzing, buzz, bee, insect, mosquito, wasp, annoying",
    ),
]
