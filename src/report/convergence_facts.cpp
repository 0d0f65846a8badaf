#include "report/convergence_facts.hpp"

#include <string>

namespace riata {

void add_convergence(Summary::Section& section, const Convergence& convergence) {
  section.facts.push_back({"converged", "", convergence.converged()});
  section.facts.push_back({"status", "", std::string(status_name(convergence.status()))});
  for (const std::string& reason : convergence.notices()) section.notes.push_back("NOT CONVERGED: " + reason + '.');
  if (convergence.stopped > 0) {
    section.notes.emplace_back(
        "NOT CONVERGED: the chosen stopping rule ended gradient descent short of the tolerance.");
  }
}

}  // namespace riata
