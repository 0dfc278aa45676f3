"""An arc's apertures from anatomy, as images. docs/aperture-method.md has the method."""
