# cmake -DFROM=backends/headers -DTO=FOLDER -P embed.cmake: writes text.cpp and digests.cpp, which
# implement backends/builtin_headers.h.
cmake_minimum_required(VERSION 3.22)

foreach(folder common cpu cuda)
  file(GLOB_RECURSE names RELATIVE ${FROM}/${folder} ${FROM}/${folder}/*)
  foreach(name IN LISTS names)
    file(READ ${FROM}/${folder}/${name} text)
    string(APPEND ${folder}_entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
endforeach()
string(SHA256 cpu_digest "${common_entries}${cpu_entries}")
string(SHA256 cuda_digest "${common_entries}${cuda_entries}")

file(WRITE ${TO}/text.cpp "#include \"backends/builtin_headers.h\"

std::vector<hone::backend::BuiltinHeader> hone::backend::builtin_headers(hone::Device::Kind kind) {
  std::vector<BuiltinHeader> headers{\n${common_entries}  };
  const std::vector<BuiltinHeader> for_cpu{\n${cpu_entries}  };
  const std::vector<BuiltinHeader> for_cuda{\n${cuda_entries}  };
  for (const BuiltinHeader& header : kind == hone::Device::Kind::cuda ? for_cuda : for_cpu) {
    headers.push_back(header);
  }
  return headers;
}
")
file(WRITE ${TO}/digests.cpp "#include \"backends/builtin_headers.h\"

std::string_view hone::backend::builtin_headers_digest(hone::Device::Kind kind) {
  return kind == hone::Device::Kind::cuda ? \"${cuda_digest}\" : \"${cpu_digest}\";
}
")
