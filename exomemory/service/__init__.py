"""The operations, each wiring the layers below. `facade.Exomemory` is the one way in."""
