"""The bundled businesses, their labelled cases and their encoder."""
