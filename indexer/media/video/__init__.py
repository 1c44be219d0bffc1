"""A video or an animation -> its facts, and the frames that stand for it."""
