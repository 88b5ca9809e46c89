# Usage: copy_app.rb FOLDER TARGET PATTERN...
# Copies an app, except for what matches the patterns, and prints its digest and size. TARGET "" copies nothing.
# No link in the copy leads out of it, so nothing that is written there can reach the original.
require "digest"
require "fileutils"
require "pathname"

class AppCopy
  attr_reader :digest, :bytes

  def initialize(folder, target, left_out)
    @root = Pathname(folder).realpath
    @target = target.empty? ? nil : Pathname(target)
    @left_out = left_out.map { |pattern| Pathname(pattern).cleanpath.to_s }
    @digest = Digest::SHA256.new
    @bytes = 0
  end

  # `above` holds the folders that led here, so that a circle of links is not followed for ever.
  def visit(name = Pathname("."), above = [])
    source = @root + name
    return if left_out?(name) || (source.symlink? && !source.exist?)

    real = source.realpath
    inside = real.relative_path_from(@root)
    @digest << name.to_s
    if source.symlink? && inside.each_filename.first != ".."
      link(name, inside.relative_path_from(name.dirname))
    elsif real.directory? && !above.include?(real)
      FileUtils.mkdir_p(@target + name) if @target
      real.children(false).sort.each { |child| visit(name + child, above + [real]) }
    elsif real.file?
      file(name, real)
    end
  end

  private

  def left_out?(name)
    @left_out.any? { |pattern| name.fnmatch?(pattern, File::FNM_PATHNAME | File::FNM_DOTMATCH) }
  end

  def link(name, destination)
    @digest << destination.to_s
    File.symlink(destination, @target + name) if @target
  end

  def file(name, real)
    status = real.stat
    @digest << "#{status.size} #{status.mtime.to_f}"
    @bytes += status.size
    return unless @target

    IO.copy_stream(real.to_s, (@target + name).to_s)
    File.chmod(0o600 | (status.mode & 0o100), @target + name)
  end
end

folder, target, *left_out = ARGV
begin
  File.stat(File.join(folder, "config.ru"))
  copy = AppCopy.new(folder, target, left_out)
  copy.visit
  FileUtils.mkdir_p(%w[log tmp].map { |name| File.join(target, name) }) unless target.empty?
  puts "#{copy.digest.hexdigest} #{copy.bytes}"
rescue SystemCallError => fault
  advice = fault.is_a?(Errno::EACCES) ? " Let the workloads' account read it, or list it in leave_out." : ""
  abort "Error in copying the app: #{fault.message.sub(/ @ \w+/, '')}.#{advice}"
end
