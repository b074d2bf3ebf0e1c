package adbc_datafusion.spark;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;

/**
 * A Python process that serves one call at a time, so there is at most one for each task slot.
 *
 * <p>It ends when its standard input does, and so with this JVM, however that ends.
 */
final class Worker {
  /** Of the messages. It must equal PROTOCOL in worker.py. */
  private static final String PROTOCOL = "2";

  private static final long IDLE_MINUTES = 5;
  private static final Map<String, Deque<Worker>> IDLE = new ConcurrentHashMap<>();
  private static final Set<Worker> RUNNING = ConcurrentHashMap.newKeySet();
  private static final Set<SparkContext> WATCHED = Collections.newSetFromMap(new WeakHashMap<>());

  private final Deque<Worker> idle;
  private final Process process;
  private final Path socket;
  private CompletableFuture<Void> waitForWork;

  private Worker(String python, Deque<Worker> idle) throws IOException {
    this.idle = idle;
    ProcessBuilder command =
        new ProcessBuilder(python, "-P", "-m", "adbc_datafusion._spark.worker", PROTOCOL);
    command.environment().putAll(Settings.executorEnvironment());
    String advice =
        "; it needs the release of adbc-datafusion that this jar came from. Name another Python"
            + " with the option 'python' or the setting spark.datafusion.python";
    try {
      process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException error) {
      throw new IOException(error.getMessage() + advice);
    }
    // A site's start-up code may print lines of its own.
    String prefix = "listening on ";
    String line =
        process.inputReader().lines().filter(l -> l.startsWith(prefix)).findFirst().orElse(null);
    if (line == null) {
      throw new IOException(python + " did not start a worker, and wrote why to stderr" + advice);
    }
    socket = Path.of(line.substring(prefix.length()));
    RUNNING.add(this);
    process.onExit().thenRun(this::forget);
  }

  static Worker borrow(String python) throws IOException {
    Deque<Worker> idle = IDLE.computeIfAbsent(python, key -> new ConcurrentLinkedDeque<>());
    for (Worker worker = idle.poll(); worker != null; worker = idle.poll()) {
      worker.waitForWork.complete(null);
      if (worker.process.isAlive()) {
        return worker;
      }
    }
    return new Worker(python, idle);
  }

  /** The driver's JVM, which in local mode is also the executor's, can outlive its application. */
  static synchronized void endAllWith(SparkContext context) {
    if (WATCHED.add(context)) {
      context.addSparkListener(
          new SparkListener() {
            @Override
            public void onApplicationEnd(SparkListenerApplicationEnd end) {
              IDLE.clear();
              RUNNING.forEach(worker -> worker.process.destroy());
            }
          });
    }
  }

  void giveBack() {
    waitForWork = new CompletableFuture<Void>().orTimeout(IDLE_MINUTES, MINUTES);
    waitForWork.exceptionally(this::retire);
    idle.push(this);
  }

  Path socket() {
    return socket;
  }

  /** Ends a worker that cannot be reached, and gives the error to report. */
  IOException lost(IOException cause) {
    process.destroyForcibly().onExit().completeOnTimeout(process, 1, SECONDS).join();
    String status = process.isAlive() ? "" : ", with exit status " + process.exitValue();
    return new IOException("the Python worker ended before its answer" + status, cause);
  }

  private Void retire(Throwable timeout) {
    if (idle.remove(this)) {
      process.destroy();
    }
    return null;
  }

  private void forget() {
    RUNNING.remove(this);
    socket.toFile().delete();
    socket.getParent().toFile().delete();
  }
}
