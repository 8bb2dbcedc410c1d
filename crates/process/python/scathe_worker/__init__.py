"""The warm worker behind --python. It needs only the standard library, and Python 3.8."""
