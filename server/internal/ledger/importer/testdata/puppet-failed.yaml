--- !ruby/object:Puppet::Transaction::Report
host: h1
time: '2026-12-25T06:24:46.848716961+00:00'
configuration_version: 1798179886
transaction_uuid: 12fe7043-d66f-4f27-b615-51fa095e3f92
report_format: 12
puppet_version: 7.23.0
status: failed
transaction_completed: true
noop: false
noop_pending: false
environment: production
logs:
- level: notice
  message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
  source: "/Stage[main]/Main/File[/srv/peers/puppet/a]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:46.863651250+00:00'
  file: ''
  line: 1
- level: err
  message: "'/bin/false hunter2-in-a-report' returned 1 instead of one of [0]"
  source: Puppet
  tags:
  - err
  time: '2026-12-25T06:24:46.882884286+00:00'
  file:
  line:
- level: err
  message: 'change from ''notrun'' to [''0''] failed: ''/bin/false hunter2-in-a-report''
    returned 1 instead of one of [0]'
  source: "/Stage[main]/Main/Exec[break]/returns"
  tags:
  - err
  - exec
  - break
  - class
  time: '2026-12-25T06:24:46.885307620+00:00'
  file: ''
  line: 1
- level: notice
  message: 'Dependency Exec[break] has failures: true'
  source: "/Stage[main]/Main/File[/srv/peers/puppet/d]"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:46.886770520+00:00'
  file: ''
  line: 1
- level: warning
  message: Skipping because of failed dependencies
  source: "/Stage[main]/Main/File[/srv/peers/puppet/d]"
  tags:
  - warning
  - file
  - class
  time: '2026-12-25T06:24:46.886858460+00:00'
  file: ''
  line: 1
- level: notice
  message: Applied catalog in 0.04 seconds
  source: Puppet
  tags:
  - notice
  time: '2026-12-25T06:24:46.896078043+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 12
    - - skipped
      - Skipped
      - 1
    - - failed
      - Failed
      - 1
    - - failed_to_restart
      - Failed to restart
      - 0
    - - restarted
      - Restarted
      - 0
    - - changed
      - Changed
      - 1
    - - out_of_sync
      - Out of sync
      - 2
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
      - 0.003355386
    - - exec
      - Exec
      - 0.020547826
    - - schedule
      - Schedule
      - 0.000349577
    - - filebucket
      - Filebucket
      - 6.8232e-05
    - - config_retrieval
      - Config retrieval
      - 0.249574395
    - - transaction_evaluation
      - Transaction evaluation
      - 0.03430873499996778
    - - catalog_application
      - Catalog application
      - 0.043703757999992376
    - - total
      - Total
      - 0.047529071
  changes:
    name: changes
    label: Changes
    values:
    - - total
      - Total
      - 1
  events:
    name: events
    label: Events
    values:
    - - total
      - Total
      - 2
    - - failure
      - Failure
      - 1
    - - success
      - Success
      - 1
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
    evaluation_time: 0.002920531
    tags:
    - file
    - class
    time: '2026-12-25T06:24:46.860954441+00:00'
    failed: false
    failed_to_restart: false
    changed: true
    out_of_sync: true
    skipped: false
    change_count: 1
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
      name: file_created
      status: success
      time: '2026-12-25T06:24:46.861240855+00:00'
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
    evaluation_time: 0.000274377
    tags:
    - file
    - class
    time: '2026-12-25T06:24:46.864187496+00:00'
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
    evaluation_time: 0.000160478
    tags:
    - file
    - class
    time: '2026-12-25T06:24:46.864607208+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Exec[break]:
    title: break
    file: ''
    line: 1
    resource: Exec[break]
    resource_type: Exec
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - Exec[break]
    evaluation_time: 0.020547826
    tags:
    - exec
    - break
    - class
    time: '2026-12-25T06:24:46.864993581+00:00'
    failed: true
    failed_to_restart: false
    changed: false
    out_of_sync: true
    skipped: false
    change_count: 0
    out_of_sync_count: 1
    events:
    - audited: false
      property: returns
      previous_value: notrun
      desired_value:
      - '0'
      historical_value:
      message: 'change from ''notrun'' to [''0''] failed: ''/bin/false hunter2-in-a-report''
        returned 1 instead of one of [0]'
      name: executed_command
      status: failure
      time: '2026-12-25T06:24:46.883049591+00:00'
      redacted:
      corrective_change: false
    corrective_change: false
  File[/srv/peers/puppet/d]:
    title: "/srv/peers/puppet/d"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/d]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/d]
    evaluation_time:
    tags:
    - file
    - class
    time: '2026-12-25T06:24:46.886516182+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: true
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
    evaluation_time: 0.000173176
    tags:
    - schedule
    - puppet
    time: '2026-12-25T06:24:46.887467704+00:00'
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
    evaluation_time: 3.7155e-05
    tags:
    - schedule
    - hourly
    time: '2026-12-25T06:24:46.887716883+00:00'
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
    evaluation_time: 4.0981e-05
    tags:
    - schedule
    - daily
    time: '2026-12-25T06:24:46.887804994+00:00'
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
    evaluation_time: 3.3389e-05
    tags:
    - schedule
    - weekly
    time: '2026-12-25T06:24:46.887912794+00:00'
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
    evaluation_time: 2.3475e-05
    tags:
    - schedule
    - monthly
    time: '2026-12-25T06:24:46.887998511+00:00'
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
    evaluation_time: 4.1401e-05
    tags:
    - schedule
    - never
    time: '2026-12-25T06:24:46.888062496+00:00'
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
    evaluation_time: 6.8232e-05
    tags:
    - filebucket
    - puppet
    time: '2026-12-25T06:24:46.888251716+00:00'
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
catalog_uuid: 7e0e7a82-68cd-46d5-b428-4924a9598748
cached_catalog_status: not_used
