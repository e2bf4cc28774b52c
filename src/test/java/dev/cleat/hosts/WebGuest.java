package dev.cleat.hosts;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/** A web application around a {@link CleatGuest}. */
@SuppressWarnings("serial")
public final class WebGuest extends HttpServlet {
  private final Guest guest = new CleatGuest();
  private final Logger log = Logger.getLogger("dev.cleat");
  private final List<String> logged = new CopyOnWriteArrayList<>();

  @Override
  public void init() {
    // Tomcat gives each application loggers of its own.
    log.setFilter(entry -> !logged.add(entry.getMessage()));
    guest.open(getServletName(), 2 * Guest.BALLAST);
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    switch (request.getPathInfo()) {
      case "/compute" -> response.getWriter().print(guest.compute());
      case "/leak" -> guest.leak(4096);
      case "/log" -> response.getWriter().print(String.join("\n", logged));
      default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
    }
  }

  @Override
  public void destroy() {
    guest.shutDown();
    log.setFilter(null);
  }
}
