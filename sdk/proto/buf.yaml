version: v2
breaking:
  use: [FILE]
