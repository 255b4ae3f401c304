format: 1
hue: 306.3
tolerance: 40.0
threshold: 17.2
purity: 0.42
