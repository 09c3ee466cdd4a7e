version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
breaking:
  use: [FILE]
  # Both ends of the executor's protocol come from one build.
  ignore: [proto/suil/executor]
