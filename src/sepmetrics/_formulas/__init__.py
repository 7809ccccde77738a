"""The paper's formulas, each written once and plainly. Nothing here tiles, threads or draws."""
