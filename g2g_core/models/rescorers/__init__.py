"""What revises the members' weighted scores: the kernel rescorer, and opinions. Both are a `member.Rescorer`."""
