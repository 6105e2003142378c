# Flink's JobManager and TaskManager, 1.10 to 2.2.
- id: own-log-file
  pattern: '(?:^|[-:] ) {3,}-Dlog\.file=\S{0,400}/%{container}/\w+\.log\s*$'
  fact: self
  logs: container
  meaning: The start-up lines name the log's own container.
  examples: ['INFO  YarnTaskExecutorRunner [] -     -Dlog.file=/logs/container_1700000000000_0001_01_000002/taskmanager.log']
- id: own-resource-id
  pattern: '(?:Starting TaskManager with ResourceID: |ResourceID assigned for this container: |Current working/local Directory: \S{0,400}/)%{container}'
  fact: self
  logs: container
  meaning: A TaskManager names its own container.
  examples: ['Starting TaskManager with ResourceID: container_1700000000000_0001_01_000002(worker-01:8041)']
- id: yarn-user
  pattern: 'YARN daemon is running as: \S+ Yarn client user obtainer: (?<user>\S+)'
  fact: job
  logs: container
  meaning: The user who submitted the application.
  examples: ['YARN daemon is running as: yarn Yarn client user obtainer: etl']
- id: configured-name
  pattern: 'configuration property: yarn\.application\.(?:name, (?<name>.{1,300})|queue, (?<queue>\S+))'
  fact: job
  logs: container
  meaning: The application's name or queue.
  examples: ['Loading configuration property: yarn.application.name, orders', 'Loading configuration property: yarn.application.queue, etl']
- id: configured-attempts
  pattern: 'configuration property: yarn\.application-attempts, (?<local_limit>\d+)'
  fact: attempts
  weight: setup
  logs: container
  meaning: The attempts that the application asked for.
  examples: ['Loading configuration property: yarn.application-attempts, 3']
- id: worker-placed
  pattern: 'TaskExecutor %{container}(?:\(\S+\))? will be started on %{node}'
  fact: start
  about: reported
  weight: context
  logs: container
  meaning: The JobManager starts a TaskManager on a node.
  examples: ['TaskExecutor container_1700000000000_0001_01_000004(worker-11.example.net:8041) will be started on worker-11.example.net.']

- id: worker-ended
  pattern: '(?:Closing TaskExecutor connection|Disconnect TaskExecutor|Worker) %{container}(?:\(%{node}:\d+\))? (?:because:|is terminated)'
  about: reported
  span: record
  logs: container
  meaning: The JobManager learnt that a TaskManager is gone. The reason follows.
  examples:
    - 'Worker container_1700000000000_0001_01_000002 is terminated. Diagnostics:'
    - 'Closing TaskExecutor connection container_1700000000000_0001_01_000002(worker-01:8041) because: x'
- id: worker-failed
  pattern: 'Container %{container} marked as failed'
  about: reported
  span: record
  after: 2
  logs: container
  meaning: YARN told the JobManager that a TaskManager failed.
  examples: ['java.lang.Exception: Container container_1700000000000_0001_01_000002 marked as failed.']
- id: worker-failed-legacy
  pattern: '%{container}\W{0,2} failed\. Exit status: (?:[PV]mem limit exceeded \()?%{exit_code}'
  fact: status
  about: reported
  logs: container
  meaning: YARN told a JobManager before Flink 1.5 that a TaskManager failed.
  examples: ['Container container_1700000000000_0001_01_000002 failed. Exit status: Pmem limit exceeded (-104)']
- id: worker-never-registered
  pattern: '%{container}(?:\(%{node}:\d+\))? did not register in '
  cause: unknown
  about: reported
  logs: user
  meaning: The TaskManager never registered with its JobManager.
  examples: ['Worker container_1700000000000_0001_01_000002(worker-01:8041) did not register in PT5M, will stop it']
- id: worker-preempted
  pattern: '%{container}(?: on host: %{node})? was preempted'
  cause: preempted
  about: reported
  logs: container
  meaning: The scheduler took the container back.
  examples: ['Container container_1700000000000_0001_01_000007 was preempted by yarn.']
- id: worker-disks
  pattern: 'is failed because threshold number of the nodemanager-local-directories'
  cause: disk-failure
  about: reported
  logs: container
  meaning: Too many of its node's disks had failed.
  examples: ['Container container_1700000000000_0001_01_000007 is failed because threshold number of the nodemanager-local-directories or']
- id: worker-stopped
  pattern: 'Stopping (?:worker|container) %{container}'
  fact: stop
  about: reported
  logs: container
  meaning: The JobManager asked YARN to stop it.
  examples: ['Stopping worker container_1700000000000_0012_01_000003(worker-03.example.net:8041).']
- id: worker-idle
  pattern: 'slot manager has determined that the resource is no longer needed|Task(?:Executor|Manager) exceeded the idle timeout'
  fact: stop
  about: reported
  logs: container
  meaning: The JobManager released it as idle.
  examples: ['because: TaskExecutor exceeded the idle timeout.']
- id: cluster-shutdown
  pattern: 'Shut down cluster because application is in|Unregister application from the YARN Resource Manager|Shutting \w+ down with application status'
  fact: stop-all
  logs: container
  meaning: The JobManager shuts the cluster down.
  examples: ['Shut down cluster because application is in SUCCEEDED, diagnostics null.']
- id: sigterm
  pattern: 'RECEIVED SIGNAL (?:15: SIGTERM|TERM)'
  fact: sigterm
  about: writer
  logs: container
  meaning: It got SIGTERM.
  examples: ['RECEIVED SIGNAL 15: SIGTERM. Shutting down as requested.', 'ERROR CoarseGrainedExecutorBackend: RECEIVED SIGNAL TERM']
- id: worker-left
  pattern: '(?:because|Exception): The TaskExecutor is shutting down'
  with: ['because: The TaskExecutor', ' to FAILED on ', Recovery is suppressed]
  cause: unknown
  about: reported
  logs: container
  meaning: The TaskManager shut down although its JobManager had not asked it to.
  advice: >-
    Look for "beyond" in the NodeManager's log on its node. A memory kill by YARN looks just like this to the JobManager,
    which stops the worker before it hears YARN's reason.
  examples: ['Closing TaskExecutor connection container_1700000000000_0001_01_000002 because: The TaskExecutor is shutting down.']
- id: worker-lost
  pattern: 'TaskManager was lost/killed: (?:ResourceID\W+resourceId\W+)?(?:%{container})?'
  cause: unknown
  about: reported
  logs: container
  meaning: The TaskManager was lost while it ran tasks.
  examples: ['java.lang.Exception: TaskManager was lost/killed: container_1700000000000_0001_01_000002 @ worker-01 (dataPort=4100)']
- id: slot-removed
  pattern: 'The assigned slot (?:%{container}_\d+|\S+) was removed'
  cause: unknown
  about: reported
  logs: container
  meaning: The TaskManager was lost while it ran tasks.
  examples: ['FlinkException: The assigned slot container_1700000000000_0001_01_000002_0 was removed.']
- id: heartbeat
  pattern: 'eartbeat of TaskManager with id(?: ?%{container}(?:\(%{node}:\d+\))?)?'
  cause: heartbeat-timeout
  about: reported
  logs: container
  meaning: The TaskManager stopped answering its JobManager's heartbeats.
  examples:
    - 'The heartbeat of TaskManager with id container_1700000000000_0001_01_000008(worker-60.example.net:8041) timed out.'
    - 'Heartbeat of TaskManager with id 4e8c2f timed out.'
- id: unreachable
  pattern: 'TaskManager with id (?:%{container}(?:\(%{node}:\d+\))?|\S+) is no longer reachable'
  cause: heartbeat-timeout
  about: reported
  logs: container
  meaning: The JobManager could no longer reach the TaskManager.
  examples: ['TaskManager with id container_1700000000000_0001_01_000008(worker-60:8041) is no longer reachable.']
- id: master-heartbeat
  pattern: 'eartbeat of (?:JobManager|ResourceManager) with id \S+ timed out|(?:JobManager|ResourceManager) with id \S+ is no longer reachable'
  cause: heartbeat-timeout
  about: reported
  secondary: true
  logs: user
  meaning: The JobManager stopped answering heartbeats.
  examples: ['The heartbeat of ResourceManager with id 4e8c2f timed out.']
- id: leader-lost
  pattern: 'Job leader for job id \S+ lost leadership|Exception: JobManager is no longer the leader|JobManager responsible for \S+ lost the leadership'
  cause: unknown
  confidence: last-resort
  about: reported
  logs: user
  meaning: The JobManager lost its leadership, because it died, stalled or lost ZooKeeper.
  examples: ['java.lang.Exception: Job leader for job id 6f23 lost leadership.']
- id: lost-task-manager
  pattern: "(?:Connection unexpectedly closed by remote task manager|Lost connection to task manager|Exception: Connecting to remote task manager(?: \\+)?|Error at remote task manager|LocalTransportException: .{0,200}\\(connection to) '[^'\\[]{0,200}(?:\\[ ?%{container})?"
  fact: lost-peer
  about: reported
  logs: container
  meaning: Other TaskManagers lost their connections to it.
  examples: ["Connection unexpectedly closed by remote task manager 'worker-02/192.0.2.2:4100 [ container_1700000000000_0001_01_000002(worker-02:8041) ] '.",
             "LocalTransportException: readAddress(..) failed: Connection reset by peer (connection to 'worker-02/192.0.2.2:4100')"]

- id: task-failed
  pattern: ' to FAILED on (?:%{container}(?: @ %{node})?)?'
  fact: task-failed
  logs: container
  span: record
  meaning: A task failed on it.
  examples: ['Map (1/1) (dc13) switched from RUNNING to FAILED on container_1700000000000_0190_01_000002 @ worker-03.example.net (dataPort=41877).']
- id: task-threw
  pattern: ' to FAILED (?:with failure cause|on (?!\[unassigned))|JobExecutionException: Job execution failed'
  without: [lost leadership, lost the leadership, is shutting down, Disconnect from JobManager]
  cause: application-error
  confidence: last-resort
  after: 1
  logs: user
  meaning: A task of the job threw an exception.
  examples: ['Map (1/1)#1 (de17) switched from RUNNING to FAILED with failure cause: java.io.IOException: x']
- id: global-failure
  pattern: 'Trying to recover from a global failure'
  without: [lost leadership, lost the leadership, is shutting down, Disconnect from JobManager]
  fact: failover
  cause: application-error
  confidence: last-resort
  span: record
  logs: user
  meaning: An exception failed the whole job, which Flink then tried to restart.
  examples: ['Trying to recover from a global failure.']
- id: checkpoints-failed
  pattern: 'Exceeded checkpoint tolerable failure threshold'
  fact: failover
  cause: application-error
  confidence: last-resort
  after: 1
  logs: user
  meaning: More checkpoints in a row failed or expired than the job tolerates, which failed it.
  advice: >-
    See why in the JobManager's lines before this. If they expired, look for back pressure or slow storage before you
    raise execution.checkpointing.timeout or execution.checkpointing.tolerable-failed-checkpoints.
  examples: ['org.apache.flink.util.FlinkRuntimeException: Exceeded checkpoint tolerable failure threshold.']
- id: partition-missing
  pattern: 'PartitionNotFoundException|PartitionConnectionException|IllegalStateException: Buffer pool is destroyed|RuntimeException: Buffer pool is destroyed|Buffer pool has already been destroyed'
  fact: symptom
  logs: container
  meaning: A task could not exchange data with another, which had failed, was being cancelled or had not started yet.
  advice: >-
    Look for an earlier failure of another task or TaskManager. If there is none and tasks are slow to deploy, raise
    taskmanager.network.request-backoff.max.
  examples: ['org.apache.flink.runtime.io.network.partition.PartitionNotFoundException: Partition ab12@cd34 not found.']
- id: peer-silent
  pattern: 'AskTimeoutException: |not responding after a rpcTimeout|RecipientUnreachableException|IOException: Failed to fetch BLOB|rpc\.RpcTimeoutException: |MAX_FAILED_UNIQUE_FETCHES'
  fact: symptom
  logs: container
  meaning: Another process of the job did not answer.
  advice: Look at the log and the GC pauses of the process that was called. It had died, stood still or lost its network.
  examples: ['Cannot deploy task Map (1/1) - TaskManager (worker-01) not responding after a rpcTimeout of 10000 ms']
- id: job-trace
  pattern: 'JobExecutionException: Job execution failed|Job failed \(JobID|Application failed unexpectedly|UnsuccessfulExecutionException|switched from state \w+ to FAILING|ExecutionGraph .{1,600} switched from \w+ to FAILED\.|Decline checkpoint \d+ by task'
  fact: relay
  logs: container
  meaning: The JobManager or the client repeats a task's exception.
  examples: ['org.apache.flink.runtime.client.JobExecutionException: Job execution failed.']
- id: checkpoint-declined
  pattern: 'Decline checkpoint \d+ by task \w+ of job \w+ at %{container}'
  logs: container
  meaning: A TaskManager could not take a checkpoint. Its exception follows.
  examples: ['Decline checkpoint 7 by task ab12 of job cd34 at container_1700000000000_0190_01_000002 @ worker-03 (dataPort=41877).']
- id: job-failed
  pattern: 'Job (?:(?:(?<flink_job>.{1,300})|.{301,4000}) \(\w+\) switched from state \w+ to FAILED|\w+ reached (?:globally )?terminal state FAILED)|Recovery is suppressed by'
  fact: job-failed
  about: writer
  span: record
  logs: container
  meaning: The job failed for good.
  examples: ['Job orders-sync (6f23c128c64bd68172d854cc57c55e61) switched from state FAILING to FAILED.', 'Job 6f23 reached terminal state FAILED.']
- id: job-restarts
  pattern: 'Job (?:(?<flink_job>.{1,300})|.{301,4000}) \(\w+\) switched from state \w+ to RESTARTING'
  fact: restart
  logs: container
  meaning: The job restarted.
  examples: ['Job orders-sync (6f23c128c64bd68172d854cc57c55e61) switched from state RUNNING to RESTARTING.']
- id: job-runs
  pattern: 'Job (?:(?<flink_job>.{1,300})|.{301,4000}) \(\w+\) switched from state CREATED to RUNNING'
  fact: job
  logs: container
  meaning: The job's name.
  examples: ['Job orders-sync (6f23c128c64bd68172d854cc57c55e61) switched from state CREATED to RUNNING.']
- id: process-exit
  pattern: 'Terminating (?:cluster entrypoint process \w+|TaskManagerRunner) with exit code %{exit_code}'
  fact: exit
  about: writer
  logs: container
  meaning: Flink ended its process.
  examples: ['Terminating cluster entrypoint process YarnApplicationClusterEntryPoint with exit code 1443.', 'Terminating TaskManagerRunner with exit code 1.']

- id: network-buffers
  pattern: 'Insufficient number of network buffers(?:: required (?<required>\d+), but only (?<available>\d+) available)?'
  cause: flink-network-buffers
  logs: container
  meaning: A task could not get enough network buffers.
  detail: It needed {required}, and {available} were free.
  examples: ['java.io.IOException: Insufficient number of network buffers: required 65, but only 33 available.']
- id: exclusive-buffers
  pattern: 'Timeout triggered when requesting exclusive buffers|Failed to allocate buffers for result partition'
  cause: flink-network-buffers
  logs: container
  meaning: A task waited in vain for network buffers.
  examples: ['java.io.IOException: Timeout triggered when requesting exclusive buffers: The total number']
- id: sort-buffers
  pattern: 'Too few sort buffers, please increase|fierce contention of the batch shuffle read memory'
  cause: flink-network-buffers
  logs: container
  meaning: A batch shuffle had too few buffers.
  advice: Raise the option that the message names, and the memory that it is taken from with it.
  examples: ['java.io.IOException: Too few sort buffers, please increase taskmanager.network.sort-shuffle.min-buffers.']
- id: stuck-cancellation
  pattern: 'Task did not exit gracefully within'
  cause: flink-fatal-error
  logs: container
  meaning: A task ignored its cancellation, so the TaskManager ended itself.
  advice: Make the code that the log shows as stuck return when it is interrupted, and give its calls a time-out. Raising task.cancellation.timeout only waits longer.
  examples: ['Task did not exit gracefully within 180 + seconds.']
- id: uncaught-exception
  pattern: "FATAL: Thread '(?:(?<thread>.{1,200})|.{201,4000})' produced an uncaught exception"
  cause: flink-fatal-error
  about: writer
  logs: container
  meaning: One of Flink's own threads died of an exception, so Flink ended the process.
  detail: The thread was {thread}.
  examples: ["FATAL: Thread 'flink-scheduler-1' produced an uncaught exception. Stopping the process..."]
- id: registration-timeout
  pattern: 'Could not register at the ResourceManager within the specified maximum registration duration'
  cause: flink-fatal-error
  about: writer
  secondary: true
  logs: container
  meaning: The TaskManager could not reach its JobManager, and ended itself.
  advice: Look at the JobManager. It had died, or this node cannot reach its address.
  examples: ['RegistrationTimeoutException: Could not register at the ResourceManager within the specified maximum registration duration PT5M.']
- id: flink-fatal
  pattern: 'Fatal error occurred (?:while executing the TaskManager|in the cluster entrypoint|in TaskExecutor|in ResourceManager)|Unexpected termination of the TaskExecutor|Unexpected failure during runtime of TaskManagerRunner|Shutting the actor system down to be able to reestablish|forcing the TaskManager to shut down|FlinkException: JobM\w+ for job \w+ failed'
  cause: flink-fatal-error
  confidence: fallback
  about: writer
  logs: container
  meaning: Flink met an error that it cannot recover from, and ended its process.
  examples: ['Fatal error occurred while executing the TaskManager. Shutting it down...', Fatal error occurred in the cluster entrypoint.]
- id: start-failed
  pattern: 'Could not start cluster entrypoint|Failed to initialize the cluster entrypoint|TaskManager initialization failed|Failed to start the TaskManagerRunner|Could not create the DispatcherResourceManagerComponent|Cannot initialize resource provider|Cluster initialization failed'
  cause: flink-fatal-error
  confidence: fallback
  about: writer
  logs: container
  meaning: Flink failed while it was starting, and ended its process.
  examples: ['Could not start cluster entrypoint YarnJobClusterEntrypoint.']
- id: illegal-configuration
  pattern: 'IllegalConfigurationException: (?<message>.{1,400})'
  cause: flink-config-error
  confidence: likely
  logs: container
  meaning: Flink refused its configuration.
  detail: 'Flink said: {message}'
  examples: ['org.apache.flink.configuration.IllegalConfigurationException: Cannot read memory size from config option']
- id: memory-configuration
  pattern: '(?<message>(?:(?:Task|Job)Manager memory configuration failed: |Sum of (?:the )?configured (?:JVM|Framework) |Derived (?:Network Memory|JVM Overhead) size \(|Configured total process memory size \(|The configured (?:Total Flink Memory|Total Process Memory size|JVM Heap Memory) \(.{1,60}\) (?:is less|exceeds)|Either required fine-grained memory|Cannot read memory size from config option|Memory size unit .{1,20} does not match any|Invalid configuration value for .?(?:task|job)manager|is below the minimum required memory amount|The minimum memory requirement for the|Cannot fulfill the minimum memory requirements|Configured and Derived (?:memory|Flink internal memory) sizes|Inconsistently configured .{1,60} and its min|TaskExecutors need to be started with a positive number|The configuration value .containerized\.heap-cutoff).{0,500})'
  cause: flink-config-error
  logs: container
  meaning: Flink refused its memory options.
  detail: 'Flink said: {message}'
  examples:
    - 'Sum of configured JVM Metaspace (256.000mb (268435456 bytes)) and JVM Overhead (192.000mb (201326592 bytes)) exceed configured Total Process Memory'
    - 'Derived JVM Overhead size (1.000gb (1073741824 bytes)) is not in configured JVM Overhead range'
  near_misses: ['The derived from fraction jvm overhead memory (49.778mb (52195783 bytes)) is less than its min value']
- id: unreadable-option
  pattern: "(?<message>Could not parse value .{1,200} for key '[^']{1,200}'|Error parsing YAML configuration|The fraction of memory to allocate should not be 0|The Flink config file .{1,300} does not exist|The configuration directory (?:was not specified|.{1,300} does not exist)|Could not load the configuration(?=[.]))"
  cause: flink-config-error
  logs: container
  meaning: Flink could not read its configuration.
  detail: 'Flink said: {message}.'
  examples: ["java.lang.IllegalArgumentException: Could not parse value '4 gigs' for key 'taskmanager.memory.process.size'."]
- id: script-got-no-parameters
  pattern: '(?<message>Could not get JVM parameters)'
  cause: flink-config-error
  confidence: fallback
  logs: container
  meaning: Flink could not read its configuration.
  detail: 'Flink said: {message}.'
  examples: ['[ERROR] Could not get JVM parameters and dynamic configurations properly.']
- id: script-could-not-run-java
  pattern: 'Raw output from BashJavaUtils:\s*\S.{0,300}\.sh: ?(?:line |行 ?)\d+: (?<command>.{1,300}): (?:No such file or directory|command not found|Permission denied|没有那个文件或目录|未找到命令|权限不够)'
  cause: jvm-launch-error
  logs: user
  meaning: Flink's script could not run java.
  detail: It tried to run {command}.
  advice: Set JAVA_HOME or env.java.home to a JDK whose path has no spaces.
  examples: ['[ERROR] Raw output from BashJavaUtils: /opt/flink/bin/config.sh: line 500: /opt/My: No such file or directory']
- id: job-not-loaded
  pattern: 'Could not create application program|Could not load the provided entrypoint class|Error while opening jar file|The program.s entry point class .{1,200} (?:was not found|could not be loaded|threw an error|caused an exception)|JAR file (?:does not exist|can.t be read)|Neither a .Main-Class., nor a .program-class. entry|Could not get job jar and dependencies|Could not build the program from JAR file|The application contains no execute\(\) calls|The given program class (?:does not have|neither has) a main|Could not look up the main\(String|No manifest found in jar file|JAR file is not a file'
  cause: application-error
  logs: container
  meaning: Flink could not load the job's jar or its main class.
  examples: ['ERROR ClusterEntrypoint - Could not create application program.', 'JAR file does not exist: -yn']
- id: main-failed
  pattern: 'The main method caused an error(?:: (?<message>.{1,300}))?'
  cause: application-error
  confidence: fallback
  about: writer
  secondary: true
  logs: container
  without: [deploy Yarn, unexpectedly switched to state, finished with failed status, Yarn application has already, JobCancellationException,
            due to AM Container, RemoteTransportException, The assigned slot, TaskManager was lost, is shutting down]
  meaning: The job's main() threw an exception.
  detail: 'Its message: {message}'
  examples: ['ProgramInvocationException: The main method caused an error: no such table']
- id: job-rejected
  pattern: 'table\.api\.(?:ValidationException|SqlParserException|TableException)|InvalidProgramException|Cannot load user class|Cannot instantiate user function|JobInitializationException|Could not find a file system implementation for scheme|Cannot find checkpoint or savepoint file'
  cause: application-error
  confidence: hint
  logs: container
  meaning: Flink could not build or start the job that it was given.
  examples: ['Caused by: org.apache.flink.table.api.ValidationException: Could not find any factory for identifier']
- id: no-slots
  pattern: 'NoResourceAvailableException|Slot request bulk is not fulfillable|Could not allocate the required slot within slot request timeout|Exception: (?:Slot allocation request timed out|Pending slot request .{0,80}timed out)'
  cause: queue-starved
  confidence: likely
  about: writer
  secondary: true
  logs: container
  meaning: The job did not get the slots that it needs.
  examples: ['NoResourceAvailableException: Could not acquire the minimum required resources.']
- id: worker-too-large
  pattern: 'exceeds the max limitation of the Yarn cluster|Could not compute the container Resource from the given TaskExecutorProcessSpec'
  cause: allocation-too-large
  about: writer
  logs: container
  meaning: The JobManager needs larger TaskManager containers than the cluster allows.
  examples: ['Requested container resource (<memory:20480, vCores:1>) exceeds the max limitation of the Yarn cluster (<memory:8192, vCores:4>). Will not allocate resource.']
