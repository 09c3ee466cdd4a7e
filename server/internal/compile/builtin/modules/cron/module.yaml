description: Runs commands on a schedule, each from its own file in /etc/cron.d.
config:
  type: object
  properties:
    env:
      description: Variables for every job, such as `MAILTO` and `PATH`.
      $ref: '#/$defs/env'
      default: {}
    jobs:
      description: The jobs.
      type: array
      default: []
      items:
        type: object
        required: [name, schedule, command]
        standsAloneWith: [command]
        properties:
          name:
            description: Letters, digits, `-` and `_`. Cron skips a file with anything else in its name.
            type: string
            pattern: '^[A-Za-z0-9_-]+$'
          schedule:
            description: Minute, hour, day, month and weekday, as in `30 2 * * mon-fri`; or a word such as `@daily` or `@reboot`.
            type: string
          command:
            description: One line for sh, which YAML may fold with `>`. A `%` needs no escaping.
            type: string
            pattern: '^[^\x00-\x1f]+\n?$'
          user:
            description: The name of the user who runs it.
            type: string
            pattern: '^[A-Za-z0-9_][A-Za-z0-9_.@$-]*$'
            default: root
          env:
            description: Variables for this job.
            $ref: '#/$defs/env'
            default: {}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    env:
      type: object
      propertyNames:
        description: The name of an environment variable.
        pattern: '^[A-Za-z_][A-Za-z0-9_]*$'
      additionalProperties:
        description: A value on one line.
        type: string
        pattern: '^[^\x00-\x1f]*\n?$'
