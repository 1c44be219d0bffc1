"""Two pictures to a verdict, decided on their pixels: a copy, merely similar, or unrelated."""
