# Configures Puma in place of the app's own file, which names its production ports and files.
thread_count = Integer(ENV.fetch("MITIGAUGE_THREADS"))

bind "tcp://#{ENV.fetch('MITIGAUGE_LISTEN')}"
environment ENV.fetch("RAILS_ENV")
rackup File.join(ENV.fetch("RUBYLIB"), "mix.ru")
workers Integer(ENV.fetch("MITIGAUGE_PROCESSES"))
threads thread_count, thread_count
# Each worker loads the app for itself, so that none needs the app's own hooks for after a fork.
preload_app! false
worker_boot_timeout 3600
worker_timeout 3600
