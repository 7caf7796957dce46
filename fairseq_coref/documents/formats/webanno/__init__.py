"""WebAnno TSV 3, which INCEpTION imports and exports."""
