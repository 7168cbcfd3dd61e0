"""The pretrained networks: a detector of people and things, and an encoder of pictures."""
