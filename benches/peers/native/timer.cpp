// Stands in for CmdStan's main, to time the gradient of the model that it is linked to.
// Its argument is a data file. It prints the number of dimensions and reads a point.
// Then for each count that it reads, it prints the CPU seconds of so many gradients.

#include <stan/io/json/json_data.hpp>
#include <stan/model/gradient.hpp>
#include <stan/model/model_base.hpp>

#include <cmath>
#include <ctime>
#include <fstream>
#include <iostream>

stan::model::model_base &new_model(stan::io::var_context &, unsigned int, std::ostream *);

int main(int, char *argv[]) {
  std::ifstream file(argv[1]);
  stan::json::json_data data(file);
  const auto &model = new_model(data, 1, &std::cerr);

  Eigen::VectorXd x(model.num_params_r()), gradient;
  std::cout << x.size() << std::endl;
  for (double &coordinate : x) std::cin >> coordinate;

  double logp = 0;
  for (long count; std::cin >> count;) {
    const std::clock_t start = std::clock();
    while (count--) stan::model::gradient(model, x, logp, gradient);
    const double seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << (std::isfinite(logp) && gradient.allFinite() ? seconds : NAN) << std::endl;
  }
}
