// Line plots, scatter plots and heat maps as self-contained SVG text.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace wavefold::bench::svg {

enum class scale { linear, log2, log10 };
enum class mark { line, dashed, points };

struct axis {
  std::string label;
  svg::scale scale = scale::linear;  ///< A linear axis includes 0.
};

struct point {
  double x = 0;
  double y = 0;
  std::string label = {};
};

struct series {
  std::string name;
  std::vector<point> points = {};  ///< Those that the axes cannot show, such as NaN, are left out.
  svg::mark mark = mark::line;
};

struct plot {
  std::string title;
  axis x;
  axis y;
  std::vector<svg::series> series = {};
};

struct heat_map {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<std::string> columns = {};
  std::vector<std::string> rows = {};
  std::vector<std::vector<double>> values = {};  ///< By row, then column. NaN leaves a cell blank.
};

inline std::string escape(std::string_view text) {
  std::string out;
  for (const char c : text) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;  // XML forbids most control characters.
    }
  }
  return out;
}

namespace detail {

inline constexpr double left = 76;
inline constexpr double right = 776;
inline constexpr double top = 48;
inline constexpr double bottom = 388;

inline std::string attribute(const std::string& name, const std::string& value) {
  return " " + name + "=\"" + value + "\"";
}
inline std::string attribute(const std::string& name, double value) { return attribute(name, fixed(value, 1)); }

inline std::string label(double x, double y, std::string_view text, const std::string& anchor,
                         const std::string& more = "") {
  return "<text" + attribute("x", x) + attribute("y", y) + attribute("text-anchor", anchor) + more + ">" +
         escape(text) + "</text>\n";
}

inline std::string box(double x, double y, double width, double height, const std::string& fill) {
  return "<rect" + attribute("x", x) + attribute("y", y) + attribute("width", width) + attribute("height", height) +
         attribute("fill", fill) + "/>\n";
}

/// Draws points that are already in the page's coordinates.
inline std::string trace(const std::vector<point>& points, mark style, const std::string& color) {
  std::string path;
  std::string out;
  for (const point& p : points) {
    path += fixed(p.x, 1) + "," + fixed(p.y, 1) + " ";
    if (style != mark::dashed) {
      out += "<circle" + attribute("cx", p.x) + attribute("cy", p.y) + attribute("r", style == mark::line ? 3 : 4.5) +
             attribute("fill", color) + "/>\n";
    }
    if (!p.label.empty()) out += label(p.x - 4, p.y + 18, p.label, "start", attribute("font-size", 11));
  }
  if (style == mark::points) return out;
  return "<polyline fill=\"none\" stroke-width=\"2\"" + attribute("stroke", color) + attribute("points", path) +
         attribute("stroke-dasharray", style == mark::dashed ? "6 4" : "none") + "/>\n" + out;
}

inline std::string page(const std::string& title, const std::string& x_label, const std::string& y_label,
                        const std::string& body, double height) {
  const double middle = (left + right) / 2;
  return "<svg xmlns=\"http://www.w3.org/2000/svg\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\"" +
         attribute("width", 800) + attribute("height", height) + attribute("viewBox", "0 0 800 " + fixed(height, 1)) +
         ">\n" + box(0, 0, 800, height, "white") + label(middle, 28, title, "middle", attribute("font-size", 16)) +
         label(middle, bottom + 42, x_label, "middle") +
         label(-(top + bottom) / 2, 20, y_label, "middle", attribute("transform", "rotate(-90)")) + body + "</svg>\n";
}

/// One axis. It works in steps: the values themselves on a linear scale, else their logarithms.
class ruler {
 public:
  ruler(const plot& figure, double point::*coordinate, scale kind) : scale_(kind) {
    double low = kind == scale::linear ? 0 : std::numeric_limits<double>::max();
    double high = kind == scale::linear ? 0 : std::numeric_limits<double>::lowest();
    for (const series& s : figure.series) {
      for (const point& p : s.points) {
        const double step = to_steps(p.*coordinate);
        if (!std::isfinite(step)) continue;
        low = std::min(low, step);
        high = std::max(high, step);
      }
    }
    if (low > high) low = high = 0;
    stride_ = std::max(1.0, std::ceil((high - low) / 12));
    if (kind == scale::linear && high > low) {
      const double decade = std::pow(10, std::floor(std::log10((high - low) / 8)));
      const double wanted = (high - low) / 8 / decade;
      stride_ = decade * (wanted > 5 ? 10 : wanted > 2 ? 5 : 2);
    }
    first_ = std::floor(low / stride_) * stride_;
    intervals_ = std::max(1, static_cast<int>(std::ceil((high - first_) / stride_)));
  }

  int intervals() const { return intervals_; }
  double share(double value) const { return (to_steps(value) - first_) / (stride_ * intervals_); }

  std::string tick(int index) const {
    const double step = first_ + stride_ * index;
    if (scale_ == scale::linear) return significant(step, 6);
    if (scale_ == scale::log10) return significant(std::pow(10, step), 6);
    if (step < 10) return significant(std::exp2(step), 6);
    constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text = "2";
    for (const char digit : fixed(step, 0)) text += raised.at(static_cast<std::size_t>(digit - '0'));
    return text;
  }

 private:
  double to_steps(double value) const {
    if (scale_ == scale::linear) return value;
    return scale_ == scale::log2 ? std::log2(value) : std::log10(value);
  }

  scale scale_;
  double first_ = 0;
  double stride_ = 1;
  int intervals_ = 1;
};

}  // namespace detail

inline std::string render(const plot& figure) {
  using namespace detail;
  // Okabe and Ito's colours, which the colour-blind can tell apart.
  constexpr std::array colors{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"};
  const ruler x(figure, &point::x, figure.x.scale);
  const ruler y(figure, &point::y, figure.y.scale);
  std::string body;
  for (int i = 0; i <= x.intervals(); ++i) {
    const double at = left + (right - left) * i / x.intervals();
    body += box(at, top, 1, bottom - top, "#e4e4e4") + label(at, bottom + 20, x.tick(i), "middle");
  }
  for (int i = 0; i <= y.intervals(); ++i) {
    const double at = bottom - (bottom - top) * i / y.intervals();
    body += box(left, at, right - left, 1, "#e4e4e4") + label(left - 8, at + 4, y.tick(i), "end");
  }
  point key{left, bottom + 68};
  for (std::size_t i = 0; i < figure.series.size(); ++i) {
    const series& s = figure.series[i];
    const std::string color = colors.at(i % colors.size());
    std::vector<point> placed;
    for (const point& p : s.points) {
      const point at{left + (right - left) * x.share(p.x), bottom - (bottom - top) * y.share(p.y), p.label};
      if (std::isfinite(at.x) && std::isfinite(at.y)) placed.push_back(at);
    }
    const double key_width = 56 + 7 * static_cast<double>(s.name.size());
    if (key.x > left && key.x + key_width > right) key = {left, key.y + 20};
    body += trace(placed, s.mark, color) + trace({key, {key.x + 22, key.y}}, s.mark, color) +
            label(key.x + 32, key.y + 4, s.name, "start");
    key.x += key_width;
  }
  return page(figure.title, figure.x.label, figure.y.label, body, key.y + 20);
}

inline std::string render(const heat_map& figure) {
  using namespace detail;
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();
  for (const auto& row : figure.values) {
    for (const double value : row) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
  }
  const double width = (right - left) / static_cast<double>(figure.columns.size());
  const double height = (bottom - top) / static_cast<double>(figure.rows.size());
  std::string body;
  for (std::size_t column = 0; column < figure.columns.size(); ++column) {
    const double x = left + width * static_cast<double>(column);
    body += label(x + width / 2, bottom + 20, figure.columns[column], "middle");
    for (std::size_t row = 0; row < figure.rows.size(); ++row) {
      const double y = top + height * static_cast<double>(row);
      if (column == 0) body += label(left - 8, y + height / 2 + 4, figure.rows[row], "end");
      const double value = figure.values.at(row).at(column);
      if (!std::isfinite(value)) continue;
      const double heat = high > low ? (value - low) / (high - low) : 1;
      const auto blend = [heat](double cold, double hot) { return fixed(std::lerp(cold, hot, heat), 0); };
      const std::string fill = "rgb(" + blend(236, 8) + "," + blend(244, 69) + "," + blend(252, 148) + ")";
      body += box(x + 1, y + 1, width - 2, height - 2, fill) +
              label(x + width / 2, y + height / 2 + 4, value < 100 ? significant(value, 3) : fixed(value, 0), "middle",
                    attribute("fill", heat > 0.55 ? "white" : "#222"));
    }
  }
  return page(figure.title, figure.x_label, figure.y_label, body, bottom + 60);
}

}  // namespace wavefold::bench::svg
