"""The files that go with an exported core, as Jinja templates."""
