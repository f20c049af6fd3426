"""What the wearer's entries mean and how they link: cues, facts, search and the walk."""
