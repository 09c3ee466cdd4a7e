description: Sets single keys in ini, key-value and JSON files that are otherwise someone else's.
independent: true
config:
  type: object
  properties:
    files:
      description: Files by absolute path.
      type: object
      default: {}
      propertyNames: {pattern: '^/'}
      additionalProperties:
        type: object
        required: [format]
        if: {properties: {format: {const: json}}}
        then: {properties: {values: {$ref: '#/$defs/json'}}}
        properties:
          format: {description: How the file is laid out., type: string, enum: [ini, keyvalue, json]}
          values:
            description: Values by key, in a map for each section or object. The file's other keys stay as they are.
            type: object
            additionalProperties: true
            default: {}
          verbatim:
            description: Like `values`, for text that is written exactly as it is given, with its own quotes or variables. In json, it is JSON text.
            type: object
            additionalProperties: true
            default: {}
          absent:
            description: Keys to remove. Each is a name, or a list that starts with its section or objects.
            type: array
            items: {type: array, items: {type: string}}
            default: []
          dialect:
            description: How the file [quotes its values](kinds.md#setting), if its name and text do not show that.
            type: string
            enum: [shell, postgresql, redis, php, systemd, mysql, properties, quoted, plain]
          validate:
            description: A program and its arguments, which must accept the new content. `%s` stands for a file that holds it.
            type: array
            items: {type: string}
          follow: {description: 'If the path is a link: yes writes through it, no replaces it.', type: boolean}
          sensitive: {description: "True withholds its content, and false says that it holds no secret.", type: boolean}
          notify:
            description: Services to restart when it changes. Some module of the node must declare them.
            type: array
            items: {type: string}
            default: []
          guard: {description: The module's `guard` for this file alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    json:
      description: Put it in quotes for a string, or under `verbatim` for a number.
      format: exact
      items: {$ref: '#/$defs/json'}
      additionalProperties: {$ref: '#/$defs/json'}
