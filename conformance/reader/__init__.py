"""A reader of Retake replays that follows docs/format.md and shares no code with the library."""
