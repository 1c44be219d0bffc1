"""From typed words to facts that the library holds, exclusions, and what is left to look for."""
