"""Parts and architectures as frozen data. No other package asks which architecture it has."""
