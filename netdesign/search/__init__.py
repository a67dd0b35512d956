"""What the searches of every kind share: effort, waves of starts, and choosing among projects."""
