--- !ruby/object:Puppet::Transaction::Report
host: h1
time: '2026-12-25T06:24:36.807836306+00:00'
configuration_version: 1798179876
transaction_uuid: cc61fbad-4b10-42d0-a3ac-f5cb899c006a
report_format: 12
puppet_version: 7.23.0
status: unchanged
transaction_completed: true
noop: true
noop_pending: true
environment: production
logs:
- level: notice
  message: current_value 'absent', should be 'file' (noop)
  source: "/Stage[main]/Main/File[/srv/peers/puppet/a]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:36.814839062+00:00'
  file: ''
  line: 1
- level: notice
  message: current_value 'absent', should be 'file' (noop)
  source: "/Stage[main]/Main/File[/srv/peers/puppet/b]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:36.817048589+00:00'
  file: ''
  line: 1
- level: notice
  message: current_value 'absent', should be 'file' (noop)
  source: "/Stage[main]/Main/File[/srv/peers/puppet/c]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:36.818469696+00:00'
  file: ''
  line: 1
- level: notice
  message: Would have triggered 'refresh' from 3 events
  source: Class[Main]
  tags:
  - notice
  - class
  time: '2026-12-25T06:24:36.818983378+00:00'
  file:
  line:
- level: notice
  message: Would have triggered 'refresh' from 1 event
  source: Stage[main]
  tags:
  - notice
  - stage
  time: '2026-12-25T06:24:36.819520024+00:00'
  file:
  line:
- level: notice
  message: Applied catalog in 0.02 seconds
  source: Puppet
  tags:
  - notice
  time: '2026-12-25T06:24:36.824460021+00:00'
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
      - 3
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
      - 0.005256285
    - - schedule
      - Schedule
      - 0.000381185
    - - filebucket
      - Filebucket
      - 5.2888e-05
    - - config_retrieval
      - Config retrieval
      - 0.166323371
    - - transaction_evaluation
      - Transaction evaluation
      - 0.012547929999982443
    - - catalog_application
      - Catalog application
      - 0.016142280999929426
    - - total
      - Total
      - 0.016780818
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
      - 3
    - - failure
      - Failure
      - 0
    - - success
      - Success
      - 0
    - - noop
      - Noop
      - 3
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
    evaluation_time: 0.002835976
    tags:
    - file
    - class
    time: '2026-12-25T06:24:36.812150584+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: true
    skipped: false
    change_count: 0
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: current_value 'absent', should be 'file' (noop)
      name: file_created
      status: noop
      time: '2026-12-25T06:24:36.812469197+00:00'
      redacted:
      corrective_change: false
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
    evaluation_time: 0.001364423
    tags:
    - file
    - class
    time: '2026-12-25T06:24:36.815780829+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: true
    skipped: false
    change_count: 0
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: current_value 'absent', should be 'file' (noop)
      name: file_created
      status: noop
      time: '2026-12-25T06:24:36.816096276+00:00'
      redacted:
      corrective_change: false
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
    evaluation_time: 0.001055886
    tags:
    - file
    - class
    time: '2026-12-25T06:24:36.817506638+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: true
    skipped: false
    change_count: 0
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: current_value 'absent', should be 'file' (noop)
      name: file_created
      status: noop
      time: '2026-12-25T06:24:36.817770600+00:00'
      redacted:
      corrective_change: false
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
    evaluation_time: 9.8896e-05
    tags:
    - schedule
    - puppet
    time: '2026-12-25T06:24:36.819961329+00:00'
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
    evaluation_time: 4.054e-05
    tags:
    - schedule
    - hourly
    time: '2026-12-25T06:24:36.820150229+00:00'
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
    evaluation_time: 3.0556e-05
    tags:
    - schedule
    - daily
    time: '2026-12-25T06:24:36.820250968+00:00'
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
    evaluation_time: 0.000128751
    tags:
    - schedule
    - weekly
    time: '2026-12-25T06:24:36.820334202+00:00'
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
    evaluation_time: 4.7841e-05
    tags:
    - schedule
    - monthly
    time: '2026-12-25T06:24:36.820535560+00:00'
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
    evaluation_time: 3.4601e-05
    tags:
    - schedule
    - never
    time: '2026-12-25T06:24:36.820649209+00:00'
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
    evaluation_time: 5.2888e-05
    tags:
    - filebucket
    - puppet
    time: '2026-12-25T06:24:36.820798581+00:00'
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
catalog_uuid: 7960d9f5-fe99-4210-8268-e38da9212051
cached_catalog_status: not_used
