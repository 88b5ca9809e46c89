# Loaded into each of the app's Rubies before the app is. Whatever the app's own configuration says, it can then
# connect to the agent's PostgreSQL and Redis, and to nothing else.
module MitigaugeFence
  DATABASE_HOST = ENV.fetch("PGHOST")
  REDIS_PORT = ENV["REDIS_PORT"]
  OWN_FOLDER = File.join(ENV.fetch("HOME"), "")

  class << self
    def refuse(address)
      raise Errno::EACCES, "the app may connect only to the agent's own servers, not to #{address}"
    end

    def check_database(conninfo)
      refuse("a database given by URL") if conninfo =~ %r{\A\s*postgres(ql)?://}
      pairs = conninfo.scan(/(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|(\S+))/)
      given = pairs.map { |key, quoted, bare| [key, quoted || bare] }.to_h
      %w[service hostaddr host].each do |key|
        value = given.fetch(key) { ENV["PG#{key.upcase}"] }.to_s
        refuse("the database at #{value.empty? ? 'the default socket' : value}") if value != (key == "host" ? DATABASE_HOST : "")
      end
    end

    def check_tcp(host, port)
      refuse("#{host}:#{port}") unless %w[127.0.0.1 localhost].include?(host.to_s) && port.to_s == REDIS_PORT
    end

    def check_unix(path)
      refuse(path) unless File.expand_path(path).start_with?(OWN_FOLDER)
    end

    def check_address(address)
      address = Addrinfo.new(address) unless address.is_a?(Addrinfo)
      address.unix? ? check_unix(address.unix_path) : check_tcp(address.ip_address, address.ip_port)
    end

    def guard(target, *names, &check)
      target.prepend(Module.new do
        names.each do |name|
          define_method(name) do |*arguments, &block|
            check.call(*arguments)
            super(*arguments, &block)
          end
          ruby2_keywords(name) if respond_to?(:ruby2_keywords, true)
        end
      end)
    end
  end

  # The pg gem passes every new connection's arguments through this method.
  module Database
    def parse_connect_args(*)
      super.tap { |conninfo| MitigaugeFence.check_database(conninfo) }
    end
  end

  # These classes are patched when the app loads them. Requiring them here would pick versions before Bundler can.
  awaited = {
    "PG::Connection" => ->(connection) { connection.singleton_class.prepend(Database) },
    "Socket" => lambda do |socket|
      guard(socket, :connect, :connect_nonblock) { |address, *| check_address(address) }
      guard(TCPSocket, :initialize) { |host, port, *| check_tcp(host, port) }
      guard(UNIXSocket, :initialize) { |path, *| check_unix(path) }
    end
  }
  name_of = Module.instance_method(:name)
  TracePoint.trace(:class) do |trace|
    awaited.delete(name_of.bind(trace.self).call)&.call(trace.self)
    trace.disable if awaited.empty?
  end
end
