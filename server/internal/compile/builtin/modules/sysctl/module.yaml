description: Sets kernel parameters, now and at every boot.
independent: true
config:
  type: object
  properties:
    settings:
      description: Values by parameter, such as `net.core.somaxconn`.
      type: object
      additionalProperties: {type: [integer, string]}
      default: {}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
