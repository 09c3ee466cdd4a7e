--- !ruby/object:Puppet::Transaction::Report
host: h1
time: '2026-12-25T06:24:43.434508820+00:00'
configuration_version: 1798179883
transaction_uuid: f690979a-1c19-4e46-a72b-6c01fa3f6a5d
report_format: 12
puppet_version: 7.23.0
status: unchanged
transaction_completed: true
noop: false
noop_pending: false
environment: production
logs:
- level: notice
  message: Applied catalog in 0.01 seconds
  source: Puppet
  tags:
  - notice
  time: '2026-12-25T06:24:43.453975522+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 10
    - - skipped
      - Skipped
      - 0
    - - failed
      - Failed
      - 0
    - - failed_to_restart
      - Failed to restart
      - 0
    - - restarted
      - Restarted
      - 0
    - - changed
      - Changed
      - 0
    - - out_of_sync
      - Out of sync
      - 0
    - - scheduled
      - Scheduled
      - 0
    - - corrective_change
      - Corrective change
      - 0
  time:
    name: time
    label: Time
    values:
    - - file
      - File
      - 0.000921907
    - - schedule
      - Schedule
      - 0.000248958
    - - filebucket
      - Filebucket
      - 5.0535e-05
    - - config_retrieval
      - Config retrieval
      - 0.152657142
    - - transaction_evaluation
      - Transaction evaluation
      - 0.007215802000018812
    - - catalog_application
      - Catalog application
      - 0.0149759210000866
    - - total
      - Total
      - 0.019826135
  changes:
    name: changes
    label: Changes
    values:
    - - total
      - Total
      - 0
  events:
    name: events
    label: Events
    values:
    - - total
      - Total
      - 0
    - - failure
      - Failure
      - 0
    - - success
      - Success
      - 0
resource_statuses:
  File[/srv/peers/puppet/a]:
    title: "/srv/peers/puppet/a"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/a]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/a]
    evaluation_time: 0.000473592
    tags:
    - file
    - class
    time: '2026-12-25T06:24:43.445714450+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  File[/srv/peers/puppet/b]:
    title: "/srv/peers/puppet/b"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/b]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/b]
    evaluation_time: 0.000237342
    tags:
    - file
    - class
    time: '2026-12-25T06:24:43.446393387+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  File[/srv/peers/puppet/c]:
    title: "/srv/peers/puppet/c"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/c]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/c]
    evaluation_time: 0.000210973
    tags:
    - file
    - class
    time: '2026-12-25T06:24:43.446848822+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[puppet]:
    title: puppet
    file:
    line:
    resource: Schedule[puppet]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[puppet]
    evaluation_time: 7.0064e-05
    tags:
    - schedule
    - puppet
    time: '2026-12-25T06:24:43.447837098+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[hourly]:
    title: hourly
    file:
    line:
    resource: Schedule[hourly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[hourly]
    evaluation_time: 4.5086e-05
    tags:
    - schedule
    - hourly
    time: '2026-12-25T06:24:43.447986470+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[daily]:
    title: daily
    file:
    line:
    resource: Schedule[daily]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[daily]
    evaluation_time: 3.5553e-05
    tags:
    - schedule
    - daily
    time: '2026-12-25T06:24:43.448092787+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[weekly]:
    title: weekly
    file:
    line:
    resource: Schedule[weekly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[weekly]
    evaluation_time: 3.2949e-05
    tags:
    - schedule
    - weekly
    time: '2026-12-25T06:24:43.448180557+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[monthly]:
    title: monthly
    file:
    line:
    resource: Schedule[monthly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[monthly]
    evaluation_time: 3.2027e-05
    tags:
    - schedule
    - monthly
    time: '2026-12-25T06:24:43.448266966+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[never]:
    title: never
    file:
    line:
    resource: Schedule[never]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[never]
    evaluation_time: 3.3279e-05
    tags:
    - schedule
    - never
    time: '2026-12-25T06:24:43.448350710+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Filebucket[puppet]:
    title: puppet
    file:
    line:
    resource: Filebucket[puppet]
    resource_type: Filebucket
    provider_used:
    containment_path:
    - Filebucket[puppet]
    evaluation_time: 5.0535e-05
    tags:
    - filebucket
    - puppet
    time: '2026-12-25T06:24:43.448487262+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
corrective_change: false
catalog_uuid: d9643443-7d28-4fc7-9e7a-11fca3e7540d
cached_catalog_status: not_used
