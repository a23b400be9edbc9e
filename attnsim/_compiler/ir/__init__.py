"""The compiler's own representation: values, storage and nested regions."""
